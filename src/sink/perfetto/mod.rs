//! The Perfetto timeline. docs/timeline.md describes it.
//!
//! The whole file is one packet sequence, since Perfetto pays for interned strings once per sequence. It is made of
//! chunks that each rewind the clock, so that they can be encoded in parallel and joined in any order.
//!
//! From the top down:
//!
//! | Files | Job |
//! |---|---|
//! | `sink`, `options`, `merge` | Lays the captures out in the trace, and joins their streams |
//! | `capture`, `overview`, `left_out` | The rows of a whole capture |
//! | `painter` | Hands what happens in one stream to the rows that show it |
//! | `activity`, `api`, `counters`, `engine`, `lanes`, `overall`, `pipes`, `states`, `wave_curve` | Those rows |
//! | `scene`, `frame`, `allowance`, `outside`, `rank`, `vocabulary`, `instruction_fields` | What rows share: times, ids, budget, order and names |
//! | `canvas`, `chunks`, `deflate` | Tracks, and packets on their way to the file |
//! | `packets`, `event`, `wire` | The bytes |

mod activity;
mod allowance;
mod api;
mod canvas;
mod capture;
mod chunks;
mod counters;
mod deflate;
mod engine;
mod event;
mod flows;
mod frame;
mod instruction_fields;
mod lanes;
mod left_out;
mod merge;
mod options;
mod outside;
mod overall;
mod overview;
mod packets;
mod painter;
mod pipes;
mod rank;
mod scene;
mod sink;
mod states;
mod vocabulary;
mod wave_curve;
mod wire;

pub use options::{Clock, PerfettoOptions};
pub use sink::{PerfettoSink, PerfettoStream};
