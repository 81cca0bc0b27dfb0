export { default } from "ortolan/server";
