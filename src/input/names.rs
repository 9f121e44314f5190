//! What profilers say through the names of their files.

use std::path::Path;

/// The name of a stream's file, without the shader engine: what the files of one capture share.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum CaptureName {
    /// `PREFIX_AGENT_shader_engine_SE_DISPATCH[_MORE].att`
    Rocprofv3 { prefix: String, agent: Option<u64>, dispatch: Option<u64>, more: String },
    /// `PREFIX_seSE.att`
    Rocprofv2 { prefix: String },
    /// Any other file, by its whole name.
    Other(String),
}

pub(super) fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

/// The name without `.gz`, split at the last dot. The extension is in lower case.
pub(super) fn stem_and_extension(name: &str) -> (&str, String) {
    let name = name.strip_suffix(".gz").unwrap_or(name);
    let (stem, extension) = name.rsplit_once('.').filter(|(stem, _)| !stem.is_empty()).unwrap_or((name, ""));
    (stem, extension.to_ascii_lowercase())
}

impl CaptureName {
    /// Also gives the shader engine. Names are read from the right, since a prefix may be any text.
    pub fn parse(name: &str) -> (Self, Option<u32>) {
        let (stem, _) = stem_and_extension(name);
        if let Some((before, after)) = stem.rsplit_once("_shader_engine_") {
            let mut fields = after.splitn(3, '_');
            if let Some(Ok(se)) = fields.next().map(str::parse) {
                let (prefix, agent) = match before.rsplit_once('_').unwrap_or(("", before)) {
                    (prefix, agent) if let Ok(agent) = agent.parse() => (prefix, Some(agent)),
                    _ => (before, None),
                };
                let dispatch = fields.clone().next().and_then(|number| number.parse().ok());
                let more = fields.skip(dispatch.iter().count()).collect::<Vec<_>>().join("_");
                return (Self::Rocprofv3 { prefix: prefix.into(), agent, dispatch, more }, Some(se));
            }
        }
        match stem.rsplit_once("_se") {
            Some((prefix, se)) if let Ok(se) = se.parse() => (Self::Rocprofv2 { prefix: prefix.into() }, Some(se)),
            _ => (Self::Other(name.into()), None),
        }
    }

    /// What the files of the same process start with.
    pub fn prefix(&self) -> Option<&str> {
        match self {
            Self::Rocprofv3 { prefix, .. } | Self::Rocprofv2 { prefix } => Some(prefix),
            Self::Other(_) => None,
        }
    }

    pub fn display(&self) -> String {
        let name = match self {
            Self::Rocprofv3 { prefix, agent, dispatch, more } => {
                let agent = agent.map(|agent| format!("agent_{agent}")).unwrap_or_default();
                let dispatch = dispatch.map(|dispatch| format!("dispatch_{dispatch}")).unwrap_or_default();
                [prefix.as_str(), &agent, &dispatch, more]
                    .into_iter()
                    .filter(|part| !part.is_empty())
                    .collect::<Vec<_>>()
                    .join("_")
            }
            Self::Rocprofv2 { prefix } => prefix.clone(),
            Self::Other(name) if name == "-" => "stdin".into(),
            Self::Other(name) => stem_and_extension(name).0.into(),
        };
        crate::printable(&name)
    }
}

/// The prefix, chip and id in `PREFIX_CHIP_code_object_id_ID.out`.
pub(super) fn code_object(name: &str) -> Option<(&str, &str, u64)> {
    let (before, id) = stem_and_extension(name).0.rsplit_once("_code_object_id_")?;
    let (prefix, chip) = before.rsplit_once('_').unwrap_or(("", before));
    Some((prefix, chip, id.parse().ok()?))
}

pub(super) fn could_be_code_object(name: &str) -> bool {
    matches!(stem_and_extension(name).1.as_str(), "out" | "hsaco" | "co" | "elf")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_read_from_the_right() {
        let parsed = |name| {
            let (capture, se) = CaptureName::parse(name);
            (capture.prefix().map(str::to_owned), capture.display(), se)
        };
        let expect = |prefix: Option<&str>, display: &str, se| (prefix.map(str::to_owned), display.to_owned(), se);
        assert_eq!(
            parsed("a_1_2_77_shader_engine_3_9.att"),
            expect(Some("a_1_2"), "a_1_2_agent_77_dispatch_9", Some(3))
        );
        assert_eq!(parsed("r_7_shader_engine_0_2_x_y.att.gz"), expect(Some("r"), "r_agent_7_dispatch_2_x_y", Some(0)));
        assert_eq!(parsed("run_shader_engine_12.att"), expect(Some("run"), "run", Some(12)));
        assert_eq!(parsed("my_second_v1_se7.att"), expect(Some("my_second_v1"), "my_second_v1", Some(7)));
        assert_eq!(parsed("my_second.bin"), expect(None, "my_second", None));
        assert_eq!(code_object("a_b_gfx950_code_object_id_11.out"), Some(("a_b", "gfx950", 11)));
    }
}
