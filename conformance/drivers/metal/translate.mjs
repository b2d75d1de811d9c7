// Translates WGSL for Metal with naga. Usage: translate.mjs NAGA SHADER...
// Each x.wgsl gives an x.metal, or else an x.refused with naga's reason.
import fs from "fs";

const [library, ...paths] = process.argv.slice(2);
const { translate } = await import(library);
for (const path of paths) {
  const source = fs.readFileSync(path, "utf8");
  try {
    const text = translate({ from: "wgsl", to: "msl", source, options: { langVersion: [3, 1] } });
    fs.writeFileSync(path.replace(/wgsl$/, "metal"), text);
  } catch (error) {
    fs.writeFileSync(path.replace(/wgsl$/, "refused"), error.formatted ?? error.message);
  }
}
