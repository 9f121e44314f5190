//! Turns the fields of rows into Arrow's columns.
//!
//! All integers are signed, since data frames wrap around when they subtract unsigned ones, and Spark has none. All
//! that may be added up have 64 bits, since Polars keeps a sum in its column's type.

use std::sync::Arc;

use arrow_array::types::{ArrowPrimitiveType, Float64Type, Int16Type, Int64Type};
use arrow_array::{ArrayRef, BooleanArray, DictionaryArray, Int8Array, PrimitiveArray, StringArray};
use arrow_schema::{DataType, Field};

use crate::{Class, Cycles};

/// A row of a table, without its capture.
pub(super) trait Row: Sized {
    fn fields() -> Vec<Field>;
    fn columns(rows: &[Self]) -> Vec<ArrayRef>;
}

/// Declares a struct whose fields are a table's columns.
macro_rules! row {
    ($row:ident { $($column:ident: $cell:ty,)* }) => {
        pub(super) struct $row {
            $(pub $column: $cell,)*
        }

        impl Row for $row {
            fn fields() -> Vec<arrow_schema::Field> {
                vec![$(<$cell>::field(stringify!($column)),)*]
            }

            fn columns(rows: &[Self]) -> Vec<arrow_array::ArrayRef> {
                vec![$(<$cell>::column(rows.iter().map(|row| &row.$column)),)*]
            }
        }
    };
}
pub(super) use row;

/// The type of a row's field.
pub(super) trait Cell: 'static {
    fn field(name: &str) -> Field;
    fn column<'a>(cells: impl Iterator<Item = &'a Self>) -> ArrayRef;
}

pub(super) trait Number: Copy + 'static {
    type Arrow: ArrowPrimitiveType;
    fn in_arrow(self) -> <Self::Arrow as ArrowPrimitiveType>::Native;
}

impl Number for u8 {
    type Arrow = Int16Type;
    fn in_arrow(self) -> i16 {
        self.into()
    }
}

impl Number for u32 {
    type Arrow = Int64Type;
    fn in_arrow(self) -> i64 {
        self.into()
    }
}

impl Number for u64 {
    type Arrow = Int64Type;
    fn in_arrow(self) -> i64 {
        self.cast_signed()
    }
}

impl Number for usize {
    type Arrow = Int64Type;
    fn in_arrow(self) -> i64 {
        self as i64
    }
}

impl Number for Cycles {
    type Arrow = Int64Type;
    fn in_arrow(self) -> i64 {
        self.0.cast_signed()
    }
}

impl Number for f64 {
    type Arrow = Float64Type;
    fn in_arrow(self) -> f64 {
        self
    }
}

impl<N: Number> Cell for N {
    fn field(name: &str) -> Field {
        Field::new(name, N::Arrow::DATA_TYPE, false)
    }

    fn column<'a>(cells: impl Iterator<Item = &'a Self>) -> ArrayRef {
        Arc::new(PrimitiveArray::<N::Arrow>::from_iter_values(cells.map(|cell| cell.in_arrow())))
    }
}

impl<N: Number> Cell for Option<N> {
    fn field(name: &str) -> Field {
        N::field(name).with_nullable(true)
    }

    fn column<'a>(cells: impl Iterator<Item = &'a Self>) -> ArrayRef {
        Arc::new(PrimitiveArray::<N::Arrow>::from_iter(cells.map(|cell| cell.map(N::in_arrow))))
    }
}

impl Cell for bool {
    fn field(name: &str) -> Field {
        Field::new(name, DataType::Boolean, false)
    }

    fn column<'a>(cells: impl Iterator<Item = &'a Self>) -> ArrayRef {
        Arc::new(BooleanArray::from(Vec::from_iter(cells.copied())))
    }
}

impl Cell for String {
    fn field(name: &str) -> Field {
        Field::new(name, DataType::Utf8, false)
    }

    fn column<'a>(cells: impl Iterator<Item = &'a Self>) -> ArrayRef {
        Arc::new(StringArray::from_iter_values(cells))
    }
}

impl Cell for Option<String> {
    fn field(name: &str) -> Field {
        Field::new(name, DataType::Utf8, true)
    }

    fn column<'a>(cells: impl Iterator<Item = &'a Self>) -> ArrayRef {
        Arc::new(StringArray::from_iter(cells))
    }
}

impl Cell for Class {
    fn field(name: &str) -> Field {
        choice_field(name)
    }

    fn column<'a>(cells: impl Iterator<Item = &'a Self>) -> ArrayRef {
        choices(&Self::ALL.map(Self::name), cells.map(|&class| class as i8))
    }
}

/// The field of a column that has a few texts many times over.
pub(super) fn choice_field(name: &str) -> Field {
    Field::new_dictionary(name, DataType::Int8, DataType::Utf8, false)
}

/// Such a column, from the position in `texts` of each row's text.
pub(super) fn choices(texts: &[&str], positions: impl Iterator<Item = i8>) -> ArrayRef {
    let texts = Arc::new(StringArray::from_iter_values(texts));
    Arc::new(DictionaryArray::new(Int8Array::from_iter_values(positions), texts))
}
