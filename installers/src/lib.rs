//! Plans, applies and undoes our entries in the configs of coding agents.
