// Query completion as an ARIA combobox. The form also works without JavaScript.
const input = document.getElementById("q");
const listbox = document.getElementById("completions");
let suggestions = [];
let activeIndex = -1;
let abortController = new AbortController();

function showSuggestions(newSuggestions, newActiveIndex = -1) {
  suggestions = newSuggestions;
  listbox.replaceChildren(...suggestions.map(createOption));
  listbox.hidden = !suggestions.length;
  input.setAttribute("aria-expanded", String(!listbox.hidden));
  activateOption(newActiveIndex);
}

// The user can select an option while a request is pending. That option stays selected, even if the response lacks it.
function mergeSuggestions(received) {
  const active = suggestions[activeIndex];
  const index = received.findIndex((suggestion) => JSON.stringify(suggestion) === JSON.stringify(active));
  if (active && index < 0) showSuggestions([active, ...received], 0);
  else showSuggestions(received, index);
}

function closeListbox() {
  abortController.abort();
  showSuggestions([]);
}

function createOption(suggestion, index) {
  const option = document.createElement("li");
  const category = document.createElement("small");
  category.textContent = suggestion.category;
  option.id = `completion-${index}`;
  option.setAttribute("role", "option");
  option.append(suggestion.query, category);
  option.addEventListener("click", () => {
    location.href = `./?${new URLSearchParams({ q: suggestion.query, entity_id: suggestion.entity_id })}`;
  });
  return option;
}

function activateOption(index) {
  activeIndex = index;
  [...listbox.children].forEach((option, optionIndex) => option.setAttribute("aria-selected", String(optionIndex === index)));
  if (index < 0) input.removeAttribute("aria-activedescendant");
  else input.setAttribute("aria-activedescendant", listbox.children[index].id);
}

async function fetchCompletions() {
  abortController.abort();
  abortController = new AbortController();
  const { signal } = abortController;
  activateOption(-1);
  try {
    const response = await fetch(`api/complete?${new URLSearchParams({ q: input.value })}`, { signal });
    mergeSuggestions(response.ok ? await response.json() : []);
  } catch {
    if (!signal.aborted) mergeSuggestions([]);
  }
}

input.addEventListener("input", fetchCompletions);
input.addEventListener("blur", closeListbox);
// Prevent the blur event, which would close the listbox before the click event.
listbox.addEventListener("mousedown", (event) => event.preventDefault());

input.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const positionCount = listbox.children.length + 1;
  if (step && listbox.hidden) fetchCompletions();
  else if (step) activateOption(((activeIndex + 1 + step + positionCount) % positionCount) - 1);
  else if (event.key === "Enter" && activeIndex >= 0) listbox.children[activeIndex].click();
  else if (event.key === "Escape") closeListbox();
  else return;
  event.preventDefault();
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  input.focus();
  input.select();
});
