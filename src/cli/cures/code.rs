//! What to do about a file that cannot serve as a code object.

use crate::CodeProblem;

pub fn for_problem(problem: &CodeProblem) -> Option<&'static str> {
    match problem {
        CodeProblem::Empty => Some("give that file with --code-object"),
        CodeProblem::OffloadBundle => Some("name it with --code-object"),
        CodeProblem::SeveralInBundle { .. } => Some("leave the address out"),
        CodeProblem::NotForAmdGpu => Some("give the .hsaco file, or the program or library that has the kernel"),
        _ => None,
    }
}
