// The frame of the page, with the chooser of what it shows.

/** @import { Page } from "./data.js" */
import { showDiff } from "./diff.js";
import { button, grouped, html, largest } from "./dom.js";
import { showKernel } from "./kernel.js";

/** @type {Page} */
const page = JSON.parse(document.getElementById("data")?.textContent ?? "");
const main = html("main");
const heading = html("h1", { tabindex: -1 });
const origin = html("p", { class: "about" });
const links = html("nav", { "aria-label": "Sections" });

/** @param {number} kernel */
function openKernel(kernel) {
  location.hash = String(page.diffs.length + kernel);
  heading.focus();
}

const views = [
  ...page.diffs.map((diff) => ({
    name: diff.name,
    origin: diff.origin,
    choice: `Changes: ${diff.origin}: ${diff.name}`,
    draw: () => showDiff(main, diff, page.kernels, openKernel),
  })),
  ...page.kernels.map((kernel) => ({
    name: kernel.name,
    origin: kernel.version ? `${kernel.version} · ${kernel.origin}` : kernel.origin,
    choice: `${kernel.version ? `${kernel.version}: ` : ""}${kernel.name} (${grouped(kernel.cycles)} cycles, ${kernel.origin})`,
    draw: () => showKernel(main, kernel),
  })),
];
const chooser = html(
  "select",
  { id: "chooser", "aria-label": "What to show" },
  views.map((view) => html("option", {}, [view.choice])),
);

/** @param {number} position */
function show(position) {
  const view = views[position];
  chooser.selectedIndex = position;
  document.title = `${view.name} · sqtt2perfetto`;
  heading.textContent = view.name;
  origin.textContent = view.origin;
  view.draw();
  const sections = [...main.querySelectorAll("section")];
  links.replaceChildren(
    ...sections.map((part) => button(part.firstChild?.textContent ?? "", () => part.scrollIntoView(), "link")),
  );
  window.scrollTo(0, 0);
}

/** The address names the view, so that Back works. At first it is a comparison, or else the kernel that takes longest. */
function chosenView() {
  const named = Number.parseInt(location.hash.slice(1));
  if (named in views) return named;
  const cycles = page.kernels.map((kernel) => kernel.cycles);
  return page.diffs.length > 0 ? 0 : cycles.indexOf(largest(cycles));
}

chooser.addEventListener("change", () => (location.hash = String(chooser.selectedIndex)));
window.addEventListener("hashchange", () => show(chosenView()));
document.body.append(
  html("header", {}, [html("div", { class: "name" }, [heading, origin]), views.length > 1 && chooser, links]),
  main,
  html(
    "footer",
    {},
    page.notes.map((note) => html("p", {}, [note])),
  ),
);
if (views.length > 0) {
  show(chosenView());
} else {
  heading.textContent = "There is no kernel to show";
}
