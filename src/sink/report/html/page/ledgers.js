// The ledgers as bars, each with its largest parts named below it.

/** @import { Ledger } from "./data.js" */
import { html, percent, section } from "./dom.js";

const LEAST_NAMED_SHARE = 0.02;

/** @param {Ledger[]} ledgers */
export function ledgersSection(ledgers) {
  return section("ledgers", "Where the time goes", "Each bar books every cycle once.", ledgers.map(ledgerBar));
}

/** @param {Ledger} ledger */
export function ledgerBar(ledger) {
  const whole = ledger.parts.reduce((sum, part) => sum + part.cycles, 0) || 1;
  const parts = ledger.parts.filter((part) => part.cycles > 0).map((part) => ({ ...part, share: part.cycles / whole }));
  const segments = parts.map(({ name, key, share }) => {
    const segment = html("span", { "data-key": key, title: `${name} ${percent(share)}` });
    segment.style.width = `${100 * share}%`;
    return segment;
  });
  const named = parts.filter((part) => part.share >= LEAST_NAMED_SHARE);
  return html("div", { class: "ledger" }, [
    html("h3", {}, [ledger.title]),
    html("p", { class: "about" }, [ledger.about]),
    html("div", { class: "bar", "aria-hidden": "true" }, segments),
    legend(named.map(({ name, key, share }) => [key, `${name} ${percent(share)}`])),
  ]);
}

/** @param {[key: string, text: string][]} entries */
export function legend(entries) {
  return html(
    "ul",
    { class: "legend" },
    entries.map(([key, text]) => html("li", { "data-key": key }, [text])),
  );
}
