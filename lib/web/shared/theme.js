// The light or dark theme. It follows the system, unless the user has chosen the other on any of our pages.

const STORAGE_KEY = "cfgprof-theme";

/** @param {(storage: Storage) => void} use is skipped where the browser refuses storage, as with cookies blocked */
function withStorage(use) {
  try {
    use(localStorage);
  } catch (error) {
    if (!(error instanceof DOMException)) throw error;
  }
}

export function restoreTheme() {
  withStorage((storage) => {
    const theme = storage.getItem(STORAGE_KEY);
    if (theme) document.documentElement.dataset.theme = theme;
  });
}

export function toggleTheme() {
  const {dataset} = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const theme = (dataset.theme ?? system) === "dark" ? "light" : "dark";
  if (theme === system) {
    delete dataset.theme;
    withStorage((storage) => storage.removeItem(STORAGE_KEY));
  } else {
    dataset.theme = theme;
    withStorage((storage) => storage.setItem(STORAGE_KEY, theme));
  }
}
