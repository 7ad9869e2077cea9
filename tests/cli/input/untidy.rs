//! Files as people save them give the same result as clean ones.

use crate::sandbox::Sandbox;

fn each_cell(text: &str, separator: &str, change: fn(&str) -> String) -> String {
    text.lines().map(|line| line.split(',').map(change).collect::<Vec<_>>().join(separator) + "\n").collect()
}

fn forms(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let (header, body) = text.split_once('\n').unwrap();
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(to_bytes).collect();
    let reversed = text.lines().map(|line| line.rsplit(',').collect::<Vec<_>>().join(",") + "\n").collect();
    let texts: [(&str, String); 13] = [
        ("BOM and CRLF", format!("\u{feff}{}", text.replace('\n', "\r\n"))),
        ("CR", text.replace('\n', "\r")),
        ("blank lines", format!("\n{}", text.replace('\n', "\n\n , \n"))),
        ("titles", format!("sep=,\nRun \"7, nightly\n\n{text}")),
        ("trailing commas", text.replace('\n', ",,\n")),
        ("lower case", format!("{}\n{body}", header.to_lowercase())),
        ("words", format!("{}\n{body}", header.replace('_', " "))),
        ("repeated header", format!("{text}{header}\n")),
        ("tabs", text.replace(',', "\t")),
        ("decimal commas", text.replace(',', ";").replace('.', ",")),
        ("padding", each_cell(text, ",", |cell| format!("  {cell} "))),
        ("padded quotes", each_cell(text, ", ", |cell| format!("\"{cell}\""))),
        ("reversed columns", reversed),
    ];
    let texts = texts.into_iter().map(|(name, text)| (name, text.into_bytes()));
    texts.chain([("UTF-16LE", utf16(u16::to_le_bytes)), ("UTF-16BE", utf16(u16::to_be_bytes))]).collect()
}

#[test]
fn counters_sysinfo_and_roofline() {
    let sandbox = Sandbox::with_round_numbers();
    sandbox.edit("w/pmc_perf.csv", "1100,75,", "1100.5,75.25,");
    sandbox.edit("w/sysinfo.csv", ",4,", ",4,1300.5");
    sandbox.edit("w/roofline.csv", "256", "256.5");
    let dump = || {
        sandbox.ok("pmcdump -p w --name x --config-dir fixtures/configs --strict");
        sandbox.read("x_metrics.csv")
    };
    let expected = dump();
    for file in ["w/pmc_perf.csv", "w/SQ_LEVEL_WAVES.csv", "w/sysinfo.csv", "w/roofline.csv"] {
        let clean = sandbox.read(file);
        for (name, bytes) in forms(&clean) {
            sandbox.write(file, bytes);
            assert_eq!(dump(), expected, "{file}: {name}");
        }
        sandbox.write(file, clean);
        sandbox.ok(&format!("gzip {file}"));
        assert_eq!(dump(), expected, "{file}: gzip");
    }
}

#[test]
fn long_files() {
    let sandbox = Sandbox::empty();
    let clean = "Dispatch_ID,Kernel_Name,Counter_Name,Counter_Value\n1,k,A,1.5\n1,k,B,2.0\n2,k,A,3.0\n2,k,B,1.5e+03\n";
    for (name, bytes) in forms(clean) {
        sandbox.write("t.csv", bytes);
        sandbox.ok("pmcdump -p t.csv --dump-values counter --strict");
        assert_eq!(sandbox.columns("t_counters.csv", &["Dispatch_ID", "A", "B"]), ["1|1.5|2", "2|3|1500"], "{name}");
    }
}

#[test]
fn rounded_timestamps_are_missing_and_not_zero() {
    let sandbox = Sandbox::with_round_numbers();
    sandbox.edit("w/pmc_perf.csv", "1000,1100", "1.2E+16,1.2E+16");
    sandbox.ok("pmcdump -p w --name x -b 'Kernel Time' -d 1-2");
    assert_eq!(sandbox.columns("x_metrics.csv", &["Avg", "Note"]), ["|missing timestamps", "50|"]);
}
