// In workerd, importing a wasm file gives its compiled module.
declare module "*.wasm" {
  const module: WebAssembly.Module;
  export default module;
}
