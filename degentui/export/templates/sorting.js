for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => {
    const numeric = heading.classList.contains("number");
    const descending = heading.ariaSort ? heading.ariaSort === "ascending" : numeric;
    for (const other of heading.parentNode.children) other.ariaSort = null;
    heading.ariaSort = descending ? "descending" : "ascending";
    const body = document.querySelector("tbody");
    const rows = [...body.rows].map((row) => [row.cells[heading.cellIndex].textContent, row]);
    const number = (text) => Number(text.replaceAll(",", ""));
    const order = (a, b) => numeric ? number(a) - number(b) : a.localeCompare(b);
    // Empty cells come last, either way.
    rows.sort(([a], [b]) => (!a - !b) || order(a, b) * (descending ? -1 : 1));
    for (const [, row] of rows) body.append(row);
  });
}
