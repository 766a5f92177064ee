#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| cardhour::fuzzing::scenarios(input));
