//! The commands that describe and explain.

mod diff;
mod inspect;
mod judged;
mod pages;
mod report;
mod review;
