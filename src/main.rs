//! The `cardhour` command.

fn main() {
    let args: Vec<String> = std::env::args().collect();
    let sets: Vec<cardhour::Override> =
        args.windows(2).filter(|w| w[0] == "--set").map(|w| w[1].parse().unwrap()).collect();
    match cardhour::Scenario::load(&args[2], &sets).and_then(|s| cardhour::Runner::new().run(&s)) {
        Ok(result) => println!("{}", serde_json::to_string_pretty(&result).unwrap()),
        Err(error) => {
            eprintln!("{error}");
            std::process::exit(1)
        }
    }
}
