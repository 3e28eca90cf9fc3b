//! `pulumi package add` leaves an SDK as `.ts` sources, and git has no compiled form of it. This
//! makes the `.d.ts` text of one, going by the generator's fixed layout.

pub fn declarations(source: &str) -> String {
    let mut out = String::with_capacity(source.len());
    let mut lines = source.lines();
    let mut inside = Inside::Other;
    while let Some(line) = lines.next() {
        let text = line.trim_ascii();
        let indent = &line[..line.len() - line.trim_ascii_start().len()];
        if text.starts_with("/*") || text.starts_with("//") || text.is_empty() {
            let mut last = line;
            push_line(&mut out, last);
            while text.starts_with("/*") && !last.contains("*/") {
                let Some(next) = lines.next() else { break };
                last = next;
                push_line(&mut out, last);
            }
            continue;
        }
        let is_declaration = text.starts_with("export ") || text.starts_with("import ");
        let is_statement = indent.is_empty() && !is_declaration && !text.starts_with('}');
        let has_code =
            is_statement || inside == Inside::Class || text.starts_with("export function ");
        let head = text.strip_suffix('{').filter(|_| has_code);
        if head.is_some() {
            let closes =
                |line: &str| line.strip_prefix(indent).is_some_and(|it| it.starts_with('}'));
            // A file that is cut short must stay so.
            if !lines.any(closes) {
                return out + "{";
            }
        }
        let text = head.map_or(text, str::trim_ascii_end);
        if is_statement {
            continue;
        } else if indent.is_empty() && text.starts_with('}') {
            push_line(&mut out, if inside == Inside::Enum { "};" } else { text });
            inside = Inside::Other;
        } else if inside == Inside::Class {
            push_line(&mut out, &class_member(text));
        } else if inside == Inside::Enum {
            // `Small: "small",`
            push_line(&mut out, &format!("readonly {};", text.trim_end_matches(',')));
        } else if let Some(name) =
            text.strip_prefix("export const ").and_then(|it| it.strip_suffix(" = {"))
        {
            push_line(&mut out, &format!("export const {name}: {{"));
            inside = Inside::Enum;
        } else if head.is_some() {
            push_line(&mut out, &format!("{text};"));
        } else {
            push_line(&mut out, line);
            if text.starts_with("export class ") {
                inside = Inside::Class;
            }
        }
    }
    // As the compiler does for a file that declares nothing.
    if !source.trim_ascii().is_empty() {
        out += "export {};\n";
    }
    out
}

#[derive(Clone, Copy, PartialEq)]
enum Inside {
    Class,
    Enum,
    Other,
}

/// `declare public /*out*/ readonly arn!: string;` gives `readonly arn: string;`.
fn class_member(mut text: &str) -> String {
    for modifier in ["declare ", "public ", "/*out*/ "] {
        text = text.strip_prefix(modifier).unwrap_or(text);
    }
    format!("{};", text.trim_end_matches(';').replacen("!:", ":", 1))
}

fn push_line(out: &mut String, line: &str) {
    out.push_str(line);
    out.push('\n');
}
