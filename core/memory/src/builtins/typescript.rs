//! What one TypeScript or JavaScript file declares and refers to. A node's id is `path` or `path#Name.member`.
//!
//! Names are resolved by syntax alone: within the file, and through its relative imports.

use std::{collections::HashMap, path::Path};

use hookwright_model::api::memory::{Fields, GraphEdge, GraphIn, GraphNode};
use serde_json::{Value, json};
use tree_sitter::{Node, Parser};
use tree_sitter_typescript::{LANGUAGE_TSX, LANGUAGE_TYPESCRIPT};

use super::entities::inside;

const EXTENSIONS: [&str; 8] = ["ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs"];
const DEEPEST: usize = 16;

fn extension(path: &str) -> String {
    path.rsplit_once('.').map(|(_, extension)| extension.to_lowercase()).unwrap_or_default()
}

pub fn is_code(path: &str) -> bool {
    EXTENSIONS.contains(&extension(path).as_str())
}

/// `exists` says whether the project has a file. Broken code gives what can be read of it.
pub fn graph_of(path: &str, source: &str, exists: &dyn Fn(&str) -> bool) -> Option<GraphIn> {
    let mut parser = Parser::new();
    let language = if extension(path).ends_with("ts") { LANGUAGE_TYPESCRIPT } else { LANGUAGE_TSX };
    parser.set_language(&language.into()).ok()?;
    let tree = parser.parse(source, None)?;
    let graph = GraphIn { source: Some(path.into()), ..GraphIn::default() };
    let mut file = File { path, source, exists, graph, names: HashMap::new(), uses: Vec::new(), packages: Vec::new() };
    children(tree.root_node()).into_iter().for_each(|statement| file.declare(statement, path, false, 0));
    for (from, kind, name) in std::mem::take(&mut file.uses) {
        let (head, member) = name.split_once('.').unwrap_or((&name, ""));
        let to = match (head, member) {
            ("this", _) => from
                .rsplit_once('.')
                .filter(|(class, _)| class.contains('#'))
                .map(|(class, _)| format!("{class}.{member}")),
            (_, "") => file.names.get(head).cloned(),
            _ => file
                .names
                .get(head)
                .map(|id| if id.ends_with('#') { format!("{id}{member}") } else { format!("{id}.{member}") }),
        };
        to.into_iter().for_each(|to| file.link(&from, kind, to));
    }
    let attributes = fields(json!({"path": path, "packages": file.packages}));
    file.graph.nodes.push(GraphNode { id: path.into(), kind: "file".into(), name: path.into(), attributes });
    Some(file.graph)
}

struct File<'a> {
    path: &'a str,
    source: &'a str,
    exists: &'a dyn Fn(&str) -> bool,
    graph: GraphIn,
    /// The node that each top-level or imported name stands for.
    names: HashMap<&'a str, String>,
    /// Edges whose far end is still a name.
    uses: Vec<(String, &'static str, String)>,
    packages: Vec<&'a str>,
}

fn fields(object: Value) -> Fields {
    if let Value::Object(fields) = object { fields } else { Fields::new() }
}

fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).collect()
}

/// The node and all below it, without recursion.
fn descendants(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let mut waiting = vec![node];
    std::iter::from_fn(move || waiting.pop().inspect(|node| waiting.extend(children(*node))))
}

impl<'a> File<'a> {
    fn text(&self, node: Node) -> &'a str {
        self.source.get(node.byte_range()).unwrap_or_default()
    }

    fn field(&self, node: Node, name: &str) -> Option<&'a str> {
        Some(self.text(node.child_by_field_name(name)?))
    }

    fn link(&mut self, from: &str, kind: &str, to: String) {
        self.graph.edges.push(GraphEdge {
            id: String::new(),
            kind: kind.into(),
            from: from.into(),
            to,
            attributes: Fields::new(),
        });
    }

    fn declare(&mut self, node: Node, parent: &str, exported: bool, depth: usize) {
        let value = node.child_by_field_name("value").or(node.child_by_field_name("right"));
        let holds_function =
            value.is_some_and(|value| matches!(value.kind(), "arrow_function" | "function_expression"));
        let assigned = self.field(node, "left").filter(|_| node.kind() == "assignment_expression");
        let assigned = assigned.and_then(|left| left.trim_start_matches("module.").strip_prefix("exports."));
        let required = value.filter(|value| self.field(*value, "function") == Some("require"));
        if let Some(specifier) = required.and_then(|call| call.child_by_field_name("arguments")?.named_child(0)) {
            return self.import(self.text(specifier), node.child_by_field_name("name").unwrap_or(node));
        }
        let kind = match node.kind() {
            _ if depth > DEEPEST => return,
            "import_statement" | "export_statement" if node.child_by_field_name("source").is_some() => {
                return self.import(self.field(node, "source").unwrap_or_default(), node);
            }
            "export_statement"
            | "lexical_declaration"
            | "variable_declaration"
            | "ambient_declaration"
            | "expression_statement"
            | "ERROR" => {
                let exported = exported || node.kind() == "export_statement";
                return children(node).into_iter().for_each(|inner| self.declare(inner, parent, exported, depth + 1));
            }
            "class_declaration" | "abstract_class_declaration" | "class" => "class",
            "function_declaration"
            | "generator_function_declaration"
            | "function_signature"
            | "function_expression" => "function",
            "interface_declaration" => "interface",
            "type_alias_declaration" => "type",
            "enum_declaration" => "enum",
            "internal_module" => "namespace",
            "method_definition" | "abstract_method_signature" => "method",
            "public_field_definition" if holds_function => "method",
            "assignment_expression" if holds_function && assigned.is_some() => "function",
            "variable_declarator" if holds_function => "function",
            "variable_declarator" if exported => "variable",
            _ => return,
        };
        let (name, exported) =
            (assigned.or(self.field(node, "name")).unwrap_or("default"), exported || assigned.is_some());
        if name.contains(['{', '[', '\n']) {
            return;
        }
        let id = format!("{parent}{}{name}", if parent == self.path { '#' } else { '.' });
        if parent == self.path {
            self.names.insert(name, id.clone());
        }
        let (line, end) = (node.start_position().row + 1, node.end_position().row + 1);
        let attributes = fields(json!({"path": self.path, "line": line, "endLine": end, "exported": exported}));
        self.graph.nodes.push(GraphNode { id: id.clone(), kind: kind.into(), name: name.into(), attributes });
        self.link(parent, "contains", id.clone());
        let body = node.child_by_field_name("body").filter(|_| matches!(kind, "class" | "namespace"));
        body.into_iter().flat_map(children).for_each(|member| self.declare(member, &id, false, depth + 1));
        for part in children(node).into_iter().filter(|part| Some(*part) != body).flat_map(descendants) {
            self.note_uses(part, &id);
        }
    }

    fn note_uses(&mut self, node: Node, from: &str) {
        let (kind, targets) = match node.kind() {
            "extends_clause" | "extends_type_clause" => ("extends", children(node)),
            "implements_clause" => ("implements", children(node)),
            "call_expression" => ("calls", node.child_by_field_name("function").into_iter().collect()),
            "new_expression" => ("calls", node.child_by_field_name("constructor").into_iter().collect()),
            "jsx_opening_element" | "jsx_self_closing_element" => {
                let is_component = |name: &Node| self.text(*name).starts_with(char::is_uppercase);
                ("calls", node.child_by_field_name("name").filter(is_component).into_iter().collect())
            }
            _ => return,
        };
        for target in targets {
            let name =
                self.field(target, "name").filter(|_| target.kind() == "generic_type").unwrap_or(self.text(target));
            if name.len() < 200 && name.chars().all(|c| c.is_alphanumeric() || "_$.#".contains(c)) {
                self.uses.push((from.into(), kind, name.into()));
            }
        }
    }

    /// `node` is an `import` statement, or what a `require` is assigned to.
    fn import(&mut self, specifier: &'a str, node: Node) {
        let specifier = specifier.trim_matches(['"', '\'']);
        if !specifier.starts_with('.') {
            return self.packages.push(specifier);
        }
        let Some(other) = self.resolve(specifier) else { return };
        for part in descendants(node) {
            let named = match part.kind() {
                "import_specifier" => {
                    self.field(part, "name").map(|name| (self.field(part, "alias").unwrap_or(name), name))
                }
                "identifier" if part == node => Some((self.text(part), "")),
                "shorthand_property_identifier_pattern" => Some((self.text(part), self.text(part))),
                "namespace_import" => part.named_child(0).map(|name| (self.text(name), "")),
                "import_clause" => part
                    .named_child(0)
                    .filter(|name| name.kind() == "identifier")
                    .map(|name| (self.text(name), self.text(name))),
                _ => None,
            };
            self.names.extend(named.map(|(local, name)| (local, format!("{other}#{name}"))));
        }
        self.link(self.path, "imports", other);
    }

    /// The file that a relative import means. One that is not there yet is taken to be TypeScript.
    fn resolve(&self, specifier: &str) -> Option<String> {
        let path = inside(&Path::new(self.path).parent()?.join(specifier))?;
        let stem = if is_code(&path) { path.rsplit_once('.')?.0 } else { &path };
        let guesses = [".", "/index."].into_iter().flat_map(|join| EXTENSIONS.map(|end| format!("{stem}{join}{end}")));
        let found = guesses.map(|guess| guess.trim_start_matches('/').to_owned()).find(|guess| (self.exists)(guess));
        Some(found.unwrap_or_else(|| format!("{stem}.ts")))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn reads_declarations_and_resolves_their_uses() {
        let source = "\u{feff}import { Base as B, type Shape } from '../lib/base.js';\r
            import * as maths from './maths'; import fs from 'node:fs';
            // function inComment() {}
            export class Cart<T> extends B implements Shape<T> {
                total() { return maths.sum(this.prices()) + round(1); }
                prices = () => [];
            }
            const round = (n: number) => n, hidden = 1;
            export const LIMIT = 3;
            export interface Big extends Shape {}
            export type Id = string;
            namespace Inner { export enum Mode { On } }
            export default function () { return new Cart(); }";
        let graph = super::graph_of("src/cart.ts", source, &|path| path == "src/maths/index.ts").unwrap();
        let nodes: Vec<String> = graph.nodes.iter().map(|node| format!("{} {}", node.kind, node.name)).collect();
        let expected = "class Cart, method total, method prices, function round, variable LIMIT, interface Big, type Id, \
            namespace Inner, enum Mode, function default, file src/cart.ts";
        assert_eq!(nodes.join(", "), expected);
        let edges = graph.edges.iter().filter(|edge| edge.kind != "contains");
        let mut edges: Vec<String> =
            edges.map(|e| format!("{} {} {}", e.from, e.kind, e.to).replace("src/cart.ts", "")).collect();
        edges.sort();
        let expected = [
            " imports lib/base.ts",
            " imports src/maths/index.ts",
            "#Big extends lib/base.ts#Shape",
            "#Cart extends lib/base.ts#Base",
            "#Cart implements lib/base.ts#Shape",
            "#Cart.total calls #Cart.prices",
            "#Cart.total calls #round",
            "#Cart.total calls src/maths/index.ts#sum",
            "#default calls #Cart",
        ];
        assert_eq!(edges, expected);
    }

    #[test]
    fn reads_common_js_and_components() {
        let source = "const { h } = require('./b'), all = require('./c');
            const Row = () => <td/>;
            module.exports.run = function () { h(); all.go(); };
            exports.table = () => <Row/>;";
        let graph = super::graph_of("a.jsx", source, &|path| path.ends_with(".js")).unwrap();
        let edges = graph.edges.iter().filter(|edge| edge.kind != "contains");
        let mut edges: Vec<String> = edges.map(|e| format!("{} {} {}", e.from, e.kind, e.to)).collect();
        edges.sort();
        let expected = [
            "a.jsx imports b.js",
            "a.jsx imports c.js",
            "a.jsx#run calls b.js#h",
            "a.jsx#run calls c.js#go",
            "a.jsx#table calls a.jsx#Row",
        ];
        assert_eq!(edges, expected);
    }
}
