const link = document.getElementById("new-link");
const button = document.getElementById("copy-link");

button.addEventListener("click", async () => {
  link.select();
  try {
    await navigator.clipboard.writeText(link.value);
    button.textContent = "Copied";
  } catch {
    // Browsers offer no clipboard over plain HTTP, except on loopback.
    button.textContent = "Selected: copy it now";
  }
});
