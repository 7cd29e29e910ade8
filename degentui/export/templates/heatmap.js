const tip = document.getElementById("tip");
const valuesOf = (token) => token.dataset.v.split(" ");  // its index, then each measure or "-"

// Over a trace it is the nearest token that is not folded away.
function tokenUnder(event) {
  const trace = event.target.closest("svg");
  if (!trace) return event.target.closest("[data-v]");
  const box = trace.getBoundingClientRect();
  const wanted = (event.clientX - box.left) / box.width * trace.parentNode.dataset.tokens;
  const tokens = [...trace.parentNode.querySelectorAll("[data-v]")];
  return tokens.find((token) => parseInt(token.dataset.v) + 1 > wanted) ?? tokens.at(-1);
}

document.body.addEventListener("pointermove", (event) => {
  const token = tokenUnder(event);
  tip.hidden = !token;
  if (!token) return;
  const [index, ...values] = valuesOf(token);
  const names = token.closest(".reply").dataset.names.split(",");
  const known = values.flatMap((value, at) => value === "-" ? [] : `${names[at]} ${value}`);
  tip.textContent = [`token ${index} ${JSON.stringify(token.textContent)}`, ...known].join("\n");
  tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20)}px`;
  tip.style.top = `${Math.min(event.clientY + 18, innerHeight - tip.offsetHeight)}px`;
});

document.body.addEventListener("click", (event) => {
  if (!event.target.closest("svg")) return;
  document.querySelector(".found")?.classList.remove("found");
  const token = tokenUnder(event);
  token.classList.add("found");
  token.scrollIntoView({ block: "center" });
});

document.getElementById("measure").addEventListener("change", (event) => {
  for (const token of document.querySelectorAll("[data-v]")) {
    const level = Math.min(Math.floor((Number(valuesOf(token)[event.target.value]) || 0) * 10), 9);
    token.className = token.className.replace(/^h\d/, `h${level}`);
  }
});
