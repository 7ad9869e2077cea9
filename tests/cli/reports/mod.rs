//! The commands that describe and explain.

mod diff;
mod inspect;
mod pages;
mod report;
mod review;
