fn main() {
    // A coding agent starts this program for every tool call. Linked at a fixed address, it has no 100,000 pointers to
    // relocate first. The heap, the stack and the libraries are still placed at random.
    let target = std::env::var("TARGET").unwrap_or_default();
    if target.ends_with("linux-gnu") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
