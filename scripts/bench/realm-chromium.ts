import "./realm.ts";

globalThis.realm = {
  load: ({ script }) =>
    new Promise((onload, onerror) => {
      document.head.append(Object.assign(document.createElement("script"), { src: script, onload, onerror }));
    }),
  locate: (url) => url,
  read: async (url) => new Uint8Array(await (await fetch(url)).arrayBuffer()),
};
