//! The `$variables` that stand for formulas: AMD's standard ones and an architecture's collectables.

use strum::{EnumString, VariantNames};

use crate::config::fault::{Fault, Place};
use crate::formula::ast::{Formula, Node};
use crate::formula::parse::MAX_NESTING;
use crate::util::collections::{HashMap, IndexMap};
use crate::util::escape::shorten;
use crate::util::yaml::Yaml;

/// The variable that divides a count by the normalization unit.
pub const DENOMINATOR: &str = "denom";

#[derive(Debug, Clone, Copy, PartialEq, strum::Display, EnumString, VariantNames)]
#[strum(serialize_all = "snake_case")]
#[allow(clippy::enum_variant_names, reason = "the variants are the words of --normal-unit")]
pub enum NormalUnit {
    PerKernel,
    PerWave,
    PerCycle,
    PerSecond,
}

impl NormalUnit {
    /// `per_kernel` has none: it is 1 for each dispatch, which no formula can say.
    fn denominator(self) -> Option<&'static str> {
        match self {
            Self::PerKernel => None,
            Self::PerWave => Some("SQ_WAVES"),
            Self::PerCycle => Some("$GRBM_GUI_ACTIVE_PER_XCD"),
            Self::PerSecond => Some("(End_Timestamp - Start_Timestamp) / 1e9"),
        }
    }
}

pub struct Definition {
    pub formula: Formula,
    /// Where a collectable is written.
    pub place: Option<Place>,
}

pub struct Variables {
    pub defined: IndexMap<String, Definition>,
    pub are_builtin: bool,
}

impl Variables {
    /// `pools` is whether the panels divide sums, as from ROCm 7.13, or average ratios.
    pub fn standard(unit: NormalUnit, pools: bool) -> Self {
        let busy_waves = if pools {
            "ROUND(SUM(4 * SQ_BUSY_CU_CYCLES) / SUM($GRBM_GUI_ACTIVE_PER_XCD), 0)"
        } else {
            "ROUND(AVG(4 * SQ_BUSY_CU_CYCLES / $GRBM_GUI_ACTIVE_PER_XCD), 0)"
        };
        let active_cus = format!(
            "TO_INT(MIN({busy_waves} / $max_waves_per_cu * 8 + MIN(MOD({busy_waves}, $max_waves_per_cu), 8), $cu_per_gpu))"
        );
        let sources = [
            ("GRBM_GUI_ACTIVE_PER_XCD", "GRBM_GUI_ACTIVE / $num_xcd"),
            ("GRBM_COUNT_PER_XCD", "GRBM_COUNT / $num_xcd"),
            ("GRBM_SPI_BUSY_PER_XCD", "GRBM_SPI_BUSY / $num_xcd"),
            ("hbmBandwidth", "$max_mclk / 1000 * 32 * $num_hbm_channels"),
            ("kernelBusyCycles", "ROUND(AVG((End_Timestamp - Start_Timestamp) / 1000 * $max_sclk), 0)"),
            ("numActiveCUs", &active_cus),
        ];
        let define = |(name, source): (&str, &str)| {
            let formula = Formula::parse(source).expect("the standard variables parse");
            (name.to_owned(), Definition { formula, place: None })
        };
        let defined =
            sources.into_iter().chain(unit.denominator().map(|source| (DENOMINATOR, source))).map(define).collect();
        Self { defined, are_builtin: false }
    }

    pub fn add_collectables(&mut self, document: &Yaml, file: &Place, faults: &mut Vec<Fault>) {
        let not_a_formula =
            |place| Fault::new(place, "this is not a named formula", "write each line as `name: FORMULA`");
        if !document.is_map() && !document.is_null() {
            faults.push(not_a_formula(file.clone()));
        }
        for entry in document.entries() {
            let place = file.at(entry.node.line);
            let parse = |source| Formula::parse(source).map_err(|error| Fault::in_formula(&place, source, &error));
            let formula =
                entry.node.plain().map_or_else(|| Err(not_a_formula(place.clone())), parse).unwrap_or_else(|fault| {
                    faults.push(fault.of(&entry.key));
                    Formula { nodes: vec![Node::None] }
                });
            self.defined.insert(entry.key.clone(), Definition { formula, place: Some(place) });
        }
        let mut depths = HashMap::default();
        for (name, definition) in &self.defined {
            if let (Some(place), Err(cause)) = (&definition.place, self.depth(name, &mut Vec::new(), &mut depths)) {
                faults.push(Fault::new(place.clone(), cause, "write one of these formulas out in full").of(name));
                break;
            }
        }
    }

    /// The longest chain of variables from `name`, which is reached through `path`.
    fn depth<'a>(
        &'a self,
        name: &'a str,
        path: &mut Vec<&'a str>,
        known: &mut HashMap<&'a str, usize>,
    ) -> Result<usize, String> {
        let Some(definition) = self.defined.get(name) else { return Ok(0) };
        if path.contains(&name) {
            return Err(format!(
                "the variables form a cycle: {}",
                shorten(&format!("${} -> ${name}", path.join(" -> $")), 300)
            ));
        }
        if path.len() + known.get(name).unwrap_or(&1) > MAX_NESTING {
            return Err(format!("the variables are nested deeper than the limit of {MAX_NESTING}"));
        }
        if !known.contains_key(name) {
            path.push(name);
            let deepest = definition
                .formula
                .variables()
                .try_fold(0, |most, used| self.depth(used, path, known).map(|depth| most.max(depth)))?;
            path.pop();
            known.insert(name, deepest + 1);
        }
        Ok(known[name])
    }
}
