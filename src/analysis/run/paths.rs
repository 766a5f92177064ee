//! Figures by their dotted names in a result's JSON, such as `tenants.chat.availability`.

use serde_json::Value;

/// Visits each value that `is_figure` picks, with the keys that lead to it.
pub(in crate::analysis) fn each_figure(
    root: &Value,
    is_figure: &dyn Fn(&Value) -> bool,
    visit: &mut dyn FnMut(&[&str], &Value),
) {
    fn walk<'a>(
        value: &'a Value,
        path: &mut Vec<&'a str>,
        is_figure: &dyn Fn(&Value) -> bool,
        visit: &mut dyn FnMut(&[&str], &Value),
    ) {
        if is_figure(value) {
            return visit(path, value);
        }
        for (key, child) in value.as_object().into_iter().flatten() {
            path.push(key);
            walk(child, path, is_figure, visit);
            path.pop();
        }
    }
    walk(root, &mut Vec::new(), is_figure, visit);
}

/// The value at `path`, whose keys may themselves hold dots. All under a null is null.
pub(in crate::analysis) fn look_up<'a>(root: &'a Value, path: &str) -> Option<&'a Value> {
    if root.is_null() {
        return ["mean", "low", "high", "p05", "p95"].contains(&path).then_some(root);
    }
    root.as_object()?.iter().find_map(|(key, child)| match path.strip_prefix(key.as_str())? {
        "" => Some(child),
        rest => look_up(child, rest.strip_prefix('.')?),
    })
}

pub(in crate::analysis) fn estimate_at(root: &Value, path: &str) -> Option<crate::analysis::Estimate> {
    serde::Deserialize::deserialize(look_up(root, path)?).ok()
}

/// Serializes `value` by way of a JSON value. The figures and the scenario have so many fields that code for a second
/// serializer would lengthen the build.
pub(crate) fn via_json<S: serde::Serializer>(value: &impl serde::Serialize, serializer: S) -> Result<S::Ok, S::Error> {
    serde::Serialize::serialize(&serde_json::json!(value), serializer)
}
