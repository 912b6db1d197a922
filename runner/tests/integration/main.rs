//! Tests of the real binary, each in a fresh folder.

mod authoring;
mod checkpoints;
mod cmake;
mod config;
mod coverage;
mod cpu_devices;
mod diagnosis;
mod faults;
mod generator;
mod interpreter;
mod language;
mod layers;
mod lit_config;
mod lit_formats;
mod one_file;
mod programs;
mod reports;
mod routing;
mod scripts;
mod selection;
mod shell;
mod subshells;
mod support;
mod terminal;
mod updates;
mod variants;
