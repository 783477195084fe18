// The Clipboard API exists only over HTTPS and on loopback. Elsewhere the buttons select the text.
for (const button of document.querySelectorAll(".snippet button")) {
  button.hidden = false;
  button.addEventListener("click", async () => {
    const snippet = button.previousElementSibling;
    getSelection().selectAllChildren(snippet);
    if (!navigator.clipboard) return;
    await navigator.clipboard.writeText(snippet.textContent);
    button.textContent = "Copied";
  });
}
