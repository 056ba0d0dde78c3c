// Keeps edits in the browser. Each input has its own entry, so a large reply or a second tab costs no other edit.

import { element } from "./editor.js";

const PREFIX = "rulemend ";

export function load(key: string): string | null {
  try {
    return localStorage.getItem(PREFIX + key);
  } catch {
    return null;
  }
}

export function store(key: string, value: string): void {
  try {
    localStorage.setItem(PREFIX + key, value);
  } catch {
    Object.assign(element("notice"), { className: "warning", textContent: `This browser cannot keep ${key}.` });
  }
}

export function onEditInOtherTab(take: (key: string, value: string) => void): void {
  addEventListener(
    "storage",
    ({ key, newValue }) => key && newValue !== null && take(key.slice(PREFIX.length), newValue),
  );
}
