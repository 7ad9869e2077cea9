//! A folder of configs: which architectures it has, and their files.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::config::builtin;
use crate::gpu::arch::Arch;
use crate::util::collections::order::Order;
use crate::util::error::{Error, Result};
use crate::util::escape::quote;
use crate::util::paths::{file_name, show_path};
use crate::util::wording::list_inline;
use crate::util::yaml;

const BUILTIN: &str = "builtin";

/// Where the configs lie below a source tree or an install.
const LOCATIONS: [&str; 5] = [
    "",
    "analysis_configs",
    "src/analysis_configs",
    "src/rocprof_compute_soc/analysis_configs",
    "libexec/rocprofiler-compute/rocprof_compute_soc/analysis_configs",
];

#[derive(Default, Clone)]
pub struct ArchFiles {
    pub panels: Vec<PathBuf>,
    pub deltas: Vec<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum DirKind {
    Builtin,
    Folders,
    /// One folder of panels, which serves any architecture.
    Panels,
}

#[derive(Clone)]
pub struct ConfigDir {
    /// The folder that has the architectures' folders.
    pub root: PathBuf,
    pub kind: DirKind,
    pub archs: BTreeMap<String, ArchFiles>,
}

/// The panels to start from and the deltas to apply to them, in order.
pub struct ArchConfig<'a> {
    pub panels: &'a [PathBuf],
    pub deltas: Vec<&'a Path>,
    /// The folder name that stands for the architecture.
    pub arch: &'a str,
}

impl ConfigDir {
    pub fn builtin() -> Self {
        let mut archs = BTreeMap::<String, ArchFiles>::new();
        for (path, _) in builtin::FILES {
            let arch = archs.entry(path.split('/').next().unwrap_or_default().to_owned()).or_default();
            let files = if path.contains("config_delta") { &mut arch.deltas } else { &mut arch.panels };
            files.push(Path::new(BUILTIN).join(path));
        }
        Self { root: BUILTIN.into(), kind: DirKind::Builtin, archs }
    }

    /// `folder` is the word `builtin`, the configs, a root above them, or a folder of panels.
    pub fn open(folder: &Path) -> Result<Self> {
        if folder.as_os_str() == BUILTIN {
            return Ok(Self::builtin());
        }
        let own_files = yaml_files(folder)?;
        for location in LOCATIONS {
            let root = if location.is_empty() { folder.to_owned() } else { folder.join(location) };
            let archs = if root.is_dir() { read_archs(&root)? } else { BTreeMap::new() };
            if archs.values().any(|arch| !arch.panels.is_empty()) {
                return Ok(Self { root, kind: DirKind::Folders, archs });
            }
        }
        let is_panel = |path: &PathBuf| {
            !file_name(path).contains("template")
                && yaml::read_bounded(path).is_ok_and(|bytes| memchr::memmem::find(&bytes, b"Panel Config").is_some())
        };
        if own_files.iter().any(is_panel) {
            let whole = folder.canonicalize().map_err(|error| Error::reading(folder, &error))?;
            let root = if folder.file_name() == whole.file_name() { folder } else { &whole }.parent();
            let archs = BTreeMap::from([(file_name(&whole), read_arch(folder)?)]);
            return Ok(Self { root: root.unwrap_or(folder).to_owned(), kind: DirKind::Panels, archs });
        }
        let mut below = WalkDir::new(folder).max_depth(5).into_iter().flatten();
        if below.any(|entry| entry.file_name() == "metric_library") {
            let next_step = "use the analysis_configs of ROCm 7.0 to 10.3, or `--config-dir builtin`";
            return Err(Error::in_file(folder, "configs in AMD's metric_library format are not supported", next_step));
        }
        let next_step = "pass a folder that has gfx*/ folders of YAML panels, a ROCm install, or `builtin`";
        Err(Error::in_file(folder, "found no metric configs", next_step))
    }

    /// What `open` takes to find these configs again.
    pub fn folder(&self) -> PathBuf {
        match self.archs.keys().next() {
            Some(name) if self.kind == DirKind::Panels => self.root.join(name),
            _ => self.root.clone(),
        }
    }

    pub fn title(&self) -> String {
        if self.kind == DirKind::Builtin { "the built-in set".into() } else { show_path(&self.folder()) }
    }

    fn embedded(&self, path: &Path) -> Option<Vec<u8>> {
        let within = path.strip_prefix(BUILTIN).ok().filter(|_| self.kind == DirKind::Builtin)?;
        builtin::FILES.iter().find(|(name, _)| Path::new(name) == within).map(|(_, bytes)| bytes.to_vec())
    }

    pub fn read(&self, path: &Path) -> Result<Vec<u8>> {
        self.embedded(path).map_or_else(|| fs::read(path).map_err(|error| Error::reading(path, &error)), Ok)
    }

    /// As `read`, but stops where a YAML file is over the limit.
    pub fn read_yaml(&self, path: &Path) -> Result<Vec<u8>> {
        self.embedded(path).map_or_else(|| yaml::read_bounded(path), Ok)
    }

    /// A file at a path from the root, if it exists.
    pub fn beside(&self, path: &str) -> Option<PathBuf> {
        Some(self.root.join(path)).filter(|path| self.kind != DirKind::Builtin && path.is_file())
    }

    pub fn counter_defs(&self) -> Option<PathBuf> {
        ["counter_defs", "sdk_config"].iter().find_map(|name| self.beside(&format!("../profile_configs/{name}.yaml")))
    }

    /// Every file that may be read, for any architecture.
    pub fn files(&self) -> Vec<PathBuf> {
        let of_archs = self.archs.values().flat_map(|arch| arch.panels.iter().chain(&arch.deltas)).cloned();
        let others =
            yaml_files(&self.root.join("collectables")).unwrap_or_default().into_iter().chain(self.counter_defs());
        of_archs.chain(others).filter(|_| self.kind != DirKind::Builtin).collect()
    }

    /// The architectures that have panels or can be built from deltas.
    pub fn served(&self) -> Vec<&str> {
        let targets = self.archs.values().flat_map(|arch| &arch.deltas).filter_map(|delta| delta_target(delta));
        let mut names: Vec<&str> = self.archs.keys().map(String::as_str).chain(targets).collect();
        names.retain(|name| self.build(name, 0).is_some());
        names.order_by(Ord::cmp);
        names.dedup();
        names
    }

    pub fn arch_config<'a>(&'a self, arch: &'a str) -> Result<ArchConfig<'a>> {
        let family = self.archs.keys().find(|name| name.strip_suffix('x').is_some_and(|stem| arch.starts_with(stem)));
        let other = match self.kind {
            DirKind::Builtin => Arch::named(arch).map(|arch| arch.metrics_of),
            DirKind::Folders => family.map(String::as_str),
            DirKind::Panels => self.archs.keys().next().map(String::as_str),
        };
        self.build(arch, 0).or_else(|| self.build(other?, 0)).ok_or_else(|| {
            let cause =
                format!("{} has no metrics for {}, only for {}", self.title(), quote(arch), list_inline(self.served()));
            Error::new(cause, "pass the configs of a ROCm release that supports this GPU with --config-dir")
        })
    }

    fn build<'a>(&'a self, arch: &'a str, depth: usize) -> Option<ArchConfig<'a>> {
        if let Some(folder) = self.archs.get(arch).filter(|folder| !folder.panels.is_empty()) {
            return Some(ArchConfig { panels: &folder.panels, deltas: Vec::new(), arch });
        }
        // AMD has a delta to the newest architecture in each older one. The last is the closest.
        let deltas =
            self.archs.iter().rev().flat_map(|(from, files)| files.deltas.iter().map(move |delta| (from, delta)));
        let mut sources = deltas.filter(|(from, delta)| delta_target(delta) == Some(arch) && *from != arch);
        let (from, delta) = sources.next().filter(|_| depth < self.archs.len())?;
        let mut arch_config = self.build(from, depth + 1)?;
        arch_config.deltas.push(delta);
        Some(ArchConfig { arch, ..arch_config })
    }
}

pub fn delta_target(delta: &Path) -> Option<&str> {
    delta.file_name()?.to_str()?.strip_suffix("_diff.yaml")
}

fn read_archs(root: &Path) -> Result<BTreeMap<String, ArchFiles>> {
    let folders = entries(root)?.into_iter().filter(|path| file_name(path).starts_with("gfx") && path.is_dir());
    folders.map(|folder| Ok((file_name(&folder), read_arch(&folder)?))).collect()
}

fn read_arch(folder: &Path) -> Result<ArchFiles> {
    let delta_folder = folder.join("config_delta");
    let mut deltas = if delta_folder.is_dir() { yaml_files(&delta_folder)? } else { Vec::new() };
    deltas.retain(|delta| delta_target(delta).is_some());
    Ok(ArchFiles { panels: yaml_files(folder)?, deltas })
}

fn yaml_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_yaml =
        |path: &PathBuf| file_name(path).ends_with(".yaml") && !file_name(path).starts_with('.') && !path.is_dir();
    Ok(entries(folder)?.into_iter().filter(is_yaml).collect())
}

fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let walk = WalkDir::new(folder).min_depth(1).max_depth(1).into_iter();
    let paths: std::io::Result<Vec<PathBuf>> = walk.map(|entry| Ok(entry?.path().to_owned())).collect();
    let mut paths = folder.metadata().and(paths).map_err(|error| Error::reading(folder, &error))?;
    paths.order_by(Ord::cmp);
    Ok(paths)
}
