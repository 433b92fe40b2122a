//! agh
