//! The facts about a kernel as labelled sentences, which the terminal, Markdown and the page each lay out in their way.

mod capture;
mod launch;
mod ledgers;
mod row;

pub(super) use capture::{capture, heading, without_waves};
pub(super) use launch::launch;
pub(super) use ledgers::{counters, ledgers, limits};
pub(super) use row::{Row, rows};
