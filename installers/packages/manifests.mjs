// Writes what Homebrew, Scoop and winget need to install a release's archives.
// Usage: node manifests.mjs VERSION ARCHIVES OUT

import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { description, homepage, license, repository } from "./about.mjs";

const [version = "", archives = "", out = ""] = process.argv.slice(2);

/** @param {string} target */
function archive(target) {
  const name = `zeromind-${target}.${target.includes("windows") ? "zip" : "tar.gz"}`;
  const sha256 = createHash("sha256")
    .update(readFileSync(join(archives, name)))
    .digest("hex");
  return { url: `${repository}/releases/download/v${version}/${name}`, sha256 };
}

const windows = {
  x64: archive("x86_64-pc-windows-msvc"),
  arm64: archive("aarch64-pc-windows-msvc"),
};

/** @param {string} system The end of a target's name. */
function homebrewDownloads(system) {
  const blocks = Object.entries({ on_arm: "aarch64", on_intel: "x86_64" }).map(([block, cpu]) => {
    const { url, sha256 } = archive(`${cpu}-${system}`);
    return `    ${block} do\n      url "${url}"\n      sha256 "${sha256}"\n    end`;
  });
  return blocks.join("\n");
}

const formula = `class Zeromind < Formula
  desc "${description}"
  homepage "${homepage}"
  version "${version}"
  license "${license}"

  on_macos do
${homebrewDownloads("apple-darwin")}
  end

  on_linux do
${homebrewDownloads("unknown-linux-musl")}
  end

  def install
    bin.install "zeromind"
    man1.install Dir["man/*.1"]
    bash_completion.install "completions/zeromind.bash" => "zeromind"
    fish_completion.install "completions/zeromind.fish"
    zsh_completion.install "completions/_zeromind"
    doc.install "THIRD-PARTY-NOTICES"
  end

  def caveats
    "Run \`zeromind setup\` to add ZeroMind to your coding agents."
  end

  test do
    assert_match "Brew", shell_output("#{bin}/zeromind call world_create --local '{\\"name\\": \\"Brew\\"}'")
  end
end
`;

const scoop = {
  version,
  description,
  homepage,
  license,
  architecture: {
    "64bit": { url: windows.x64.url, hash: windows.x64.sha256 },
    arm64: { url: windows.arm64.url, hash: windows.arm64.sha256 },
  },
  bin: "zeromind.exe",
  notes: "Run `zeromind setup` to add ZeroMind to your coding agents.",
};

const WINGET_ID = "OrigoZero.ZeroMind";
const WINGET_SCHEMA = "1.12.0";

/**
 * @param {string} type
 * @param {string} fields
 */
const winget = (type, fields) => `\
# yaml-language-server: $schema=https://aka.ms/winget-manifest.${type}.${WINGET_SCHEMA}.schema.json

PackageIdentifier: ${WINGET_ID}
PackageVersion: ${version}
${fields}
ManifestType: ${type}
ManifestVersion: ${WINGET_SCHEMA}
`;

const wingetDownloads = Object.entries(windows).map(
  ([cpu, { url, sha256 }]) => `\
  - Architecture: ${cpu}
    InstallerUrl: ${url}
    InstallerSha256: ${sha256.toUpperCase()}`,
);

const wingetInstaller = `\
InstallerType: zip
NestedInstallerType: portable
NestedInstallerFiles:
  - RelativeFilePath: zeromind.exe
    PortableCommandAlias: zeromind
Installers:
${wingetDownloads.join("\n")}`;

const wingetLocale = `\
PackageLocale: en-US
Publisher: OrigoZero
PackageName: ZeroMind
PackageUrl: ${homepage}
License: ${license}
ShortDescription: ${description}
Moniker: zeromind
ReleaseNotesUrl: ${repository}/releases/tag/v${version}`;

const files = {
  "zeromind.rb": formula,
  "zeromind.json": `${JSON.stringify(scoop, null, 2)}\n`,
  [`${WINGET_ID}.yaml`]: winget("version", "DefaultLocale: en-US"),
  [`${WINGET_ID}.installer.yaml`]: winget("installer", wingetInstaller),
  [`${WINGET_ID}.locale.en-US.yaml`]: winget("defaultLocale", wingetLocale),
};
for (const [name, text] of Object.entries(files)) writeFileSync(join(out, name), text);
