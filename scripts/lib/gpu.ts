/** The flags that give Chromium WebGPU on a software adapter, which proves results but not speed. */
export const SOFTWARE_GPU = ["--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader"];

/** The flags that give headless Chromium a hardware GPU, on Linux through Vulkan. */
export const HARDWARE_GPU = [
  "--enable-unsafe-webgpu",
  "--enable-gpu",
  "--ignore-gpu-blocklist",
  ...(process.platform === "linux"
    ? ["--enable-features=Vulkan", "--use-angle=vulkan", "--disable-vulkan-surface"]
    : []),
];

/** Tests take the software adapter, which every machine has, unless ORTOLAN_GPU is "hardware". */
export const TEST_GPU = process.env.ORTOLAN_GPU === "hardware" ? HARDWARE_GPU : SOFTWARE_GPU;
