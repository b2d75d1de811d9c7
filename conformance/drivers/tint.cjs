// Validates recorded kernels with Tint, Google's WGSL compiler. Usage: tint.cjs KERNELS dawn.node
const [path, library] = process.argv.slice(2);
const kernels = JSON.parse(require("fs").readFileSync(path, "utf8"));
const gpu = require(library).create(["backend=null", "enable-dawn-features=allow_unsafe_apis"]);

async function main() {
  const device = await (await gpu.requestAdapter()).requestDevice();
  let refused = 0;
  for (const { name, source } of kernels) {
    device.pushErrorScope("validation");
    const { messages } = await device.createShaderModule({ code: source }).getCompilationInfo();
    await device.popErrorScope();
    const error = [...messages].find((message) => message.type == "error");
    if (error) {
      refused++;
      const line = source.split("\n")[error.lineNum - 1] ?? "";
      console.log(`${name}: ${error.message.split("\n")[0]}: ${line.trim()}`);
    }
  }
  console.log(`Tint accepted ${kernels.length - refused} of ${kernels.length} kernels`);
  process.exit(refused ? 1 : 0);
}

main();
