// For harnesses that need a newer Node.js than the tests do.

import { dirname } from "node:path";
import { condaProgram } from "../support/packages.js";

export const newNode = () => condaProgram("nodejs=24.16.0", "node");

export const pathWithNewNode = (home) => `${dirname(newNode())}:${home.env.PATH}`;
