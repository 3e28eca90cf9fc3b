//! Reports name properties as the schema does. Here they get the program's own spelling.

use super::scene::Scene;
use crate::api::Name;
use crate::api::path::upper_first;
use crate::plan::Spelling;

#[derive(Clone, Copy)]
enum NameCase {
    Camel,
    Snake,
    Pascal,
}

/// "rds.Instance.name is now `dbName`" becomes "rds.Instance.name is now db_name" for Python.
pub(super) fn title(scene: &Scene, title: &str) -> String {
    NameCase::of(scene).title(title)
}

/// In advice, names are in backticks.
pub(super) fn advice(scene: &Scene, text: &str) -> String {
    NameCase::of(scene).quoted_names(text)
}

impl NameCase {
    fn of(scene: &Scene) -> Self {
        if scene.traits().spelling == Spelling::Python {
            Self::Snake
        } else if scene.program.language.capitalises_names() {
            Self::Pascal
        } else {
            Self::Camel
        }
    }

    fn title(self, title: &str) -> String {
        // A word without capitals is prose or a module, unless it is quoted.
        let word = |word: &str| match word.contains(char::is_uppercase) {
            true => self.path(word),
            false => word.to_owned(),
        };
        let words: Vec<_> = title.split(' ').map(word).collect();
        self.quoted_names(&words.join(" ")).replace('`', "")
    }

    fn quoted_names(self, text: &str) -> String {
        let mut parts: Vec<String> = text.split('`').map(str::to_owned).collect();
        for index in (1..parts.len()).step_by(2) {
            // A property path in an option keeps the engine's spelling.
            if !parts[index - 1].ends_with("path ") {
                parts[index] = self.path(&parts[index]);
            }
        }
        parts.join("`")
    }

    /// `s3.Bucket.rules[].maxAge` becomes `s3.Bucket.rules[].max_age`. Anything but a path stays.
    fn path(self, path: &str) -> String {
        const MARKS: [char; 4] = ['.', '[', ']', ','];
        if !path.chars().all(|c| c.is_ascii_alphanumeric() || MARKS.contains(&c)) {
            return path.to_owned();
        }
        let steps: Vec<&str> = path.split_inclusive(MARKS).collect();
        let owner = steps.iter().position(|step| is_class_or_function(step));
        let mut respelled = String::new();
        for (index, step) in steps.into_iter().enumerate() {
            let name = step.trim_end_matches(MARKS);
            let is_camel =
                name.starts_with(char::is_lowercase) && name.contains(char::is_uppercase);
            let is_property = owner.is_none_or(|owner| index > owner);
            respelled += &match self {
                Self::Snake if is_camel => Name::from_camel(name).snake,
                Self::Pascal if is_property && !name.is_empty() => upper_first(name),
                _ => name.to_owned(),
            };
            respelled += &step[name.len()..];
        }
        respelled
    }
}

fn is_class_or_function(step: &str) -> bool {
    let noun = ["get", "list"].iter().find_map(|verb| step.strip_prefix(verb));
    noun.unwrap_or(step).starts_with(char::is_uppercase)
}

#[cfg(test)]
mod tests {
    use super::NameCase::{Camel, Pascal, Snake};

    #[test]
    fn advice_is_respelled_only_in_names() {
        let advice =
            "Set `rules[].maxAge` on `s3.BucketAcl`, or the path `a.maxAge`. Run `pulumi upX`.";
        let with = |name| advice.replace("rules[].maxAge", name);
        assert_eq!(Snake.quoted_names(advice), with("rules[].max_age"));
        assert_eq!(Pascal.quoted_names(advice), with("Rules[].MaxAge"));
        assert_eq!(Camel.quoted_names(advice), advice);
    }

    #[test]
    fn a_title_keeps_its_modules_classes_and_tokens() {
        let title = "ec2.getVpc.cidrBlock is now `blocks`, a list";
        assert_eq!(Snake.title(title), "ec2.get_vpc.cidr_block is now blocks, a list");
        assert_eq!(Pascal.title(title), "ec2.getVpc.CidrBlock is now Blocks, a list");
        for same in ["aws:s3/bucketV2:BucketV2 is now aws:s3/bucket:Bucket", "insights was removed"]
        {
            assert_eq!([Snake.title(same), Pascal.title(same)], [same, same]);
        }
    }
}
