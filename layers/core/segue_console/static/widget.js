// The embed's script tag. A classic script, because a module cannot find its own tag.
(({ src, dataset }) => {
  if (window.Segue?.open) return;
  if (!dataset.tokenUrl) throw new Error("Segue: the script tag needs data-token-url");
  const widget = import(new URL("assets/launcher.js", src)).then(
    ({ mount }) => mount(dataset),
    (cause) => Promise.reject(new Error(`Segue: cannot load; is ${location.origin} in AllowedOrigins?`, { cause })),
  );
  window.Segue = {};
  for (const name of ["open", "close", "send"]) Segue[name] = async (value) => (await widget)[name](value);
})(document.currentScript);
