import { OnFileDrop } from '@wails/runtime/runtime';

/** A web view's default for a dropped file or link is to show it in place of the app. */
export function keepDropsFromNavigating() {
  for (const type of ['dragenter', 'dragover', 'drop']) {
    window.addEventListener(type, (event) => event.preventDefault());
  }
  // Go receives the paths, but on Windows only while the page listens too.
  OnFileDrop(() => undefined, false);
}
