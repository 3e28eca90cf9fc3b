//! Reports name properties as the schema does. Here they get the program's own spelling.

use super::scene::Scene;
use crate::api::Name;
use crate::plan::Spelling;

/// "rds.Instance.name is now db_name", for Python.
pub(super) fn title(scene: &Scene, title: &str) -> String {
    if scene.traits().spelling == Spelling::Python { snake_title(title) } else { title.to_owned() }
}

/// In advice, names are in backticks.
pub(super) fn advice(scene: &Scene, text: &str) -> String {
    if scene.traits().spelling == Spelling::Python { snake_advice(text) } else { text.to_owned() }
}

fn snake_title(title: &str) -> String {
    title.split(' ').map(snake_path).collect::<Vec<_>>().join(" ")
}

fn snake_advice(advice: &str) -> String {
    let mut parts: Vec<String> = advice.split('`').map(str::to_owned).collect();
    for index in (1..parts.len()).step_by(2) {
        // A property path in an option keeps the engine's spelling.
        if !parts[index - 1].ends_with("path ") {
            parts[index] = snake_path(&parts[index]);
        }
    }
    parts.join("`")
}

/// `s3.Bucket.rules[].maxAge` becomes `s3.Bucket.rules[].max_age`. Anything but a path stays.
fn snake_path(path: &str) -> String {
    const MARKS: [char; 4] = ['.', '[', ']', ','];
    if !path.chars().all(|c| c.is_ascii_alphanumeric() || MARKS.contains(&c)) {
        return path.to_owned();
    }
    let mut respelled = String::new();
    for step in path.split_inclusive(MARKS) {
        let name = step.trim_end_matches(MARKS);
        if name.starts_with(char::is_lowercase) && name.contains(char::is_uppercase) {
            respelled += &Name::from_camel(name).snake;
            respelled += &step[name.len()..];
        } else {
            respelled += step;
        }
    }
    respelled
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn advice_is_respelled_only_in_names() {
        assert_eq!(
            snake_advice(
                "Set `rules[].maxAge` on `s3.BucketAcl`, or the path `a.maxAge`. Run `pulumi upX`."
            ),
            "Set `rules[].max_age` on `s3.BucketAcl`, or the path `a.maxAge`. Run `pulumi upX`."
        );
    }

    #[test]
    fn a_title_keeps_its_classes_and_tokens() {
        assert_eq!(
            snake_title("ec2.getVpc.cidrBlock is now cidrBlocks, a list"),
            "ec2.get_vpc.cidr_block is now cidr_blocks, a list"
        );
        let token = "aws:s3/bucketV2:BucketV2 is now aws:s3/bucket:Bucket";
        assert_eq!(snake_title(token), token);
    }
}
