//! Figures by their dotted names in a result's JSON, such as `tenants.chat.availability`.

use serde_json::Value;

/// Visits each value that `is_figure` picks, with the keys that lead to it.
pub(super) fn each_figure(root: &Value, is_figure: &dyn Fn(&Value) -> bool, visit: &mut dyn FnMut(&[&str], &Value)) {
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
pub(super) fn look_up<'a>(root: &'a Value, path: &str) -> Option<&'a Value> {
    if root.is_null() {
        return ["mean", "low", "high", "p05", "p95"].contains(&path).then_some(root);
    }
    root.as_object()?.iter().find_map(|(key, child)| match path.strip_prefix(key.as_str())? {
        "" => Some(child),
        rest => look_up(child, rest.strip_prefix('.')?),
    })
}

pub(super) fn estimate_at(root: &Value, path: &str) -> Option<super::Estimate> {
    serde::Deserialize::deserialize(look_up(root, path)?).ok()
}
