// Ctrl-Enter runs the console's query, and empty filters stay out of the address.

document.addEventListener("keydown", (event) => {
  const { target, key, ctrlKey, metaKey } = event;
  if (
    target instanceof HTMLTextAreaElement &&
    key === "Enter" &&
    (ctrlKey || metaKey)
  ) {
    target.form?.requestSubmit();
  }
});

document.addEventListener("formdata", (event) => {
  for (const [name, value] of [...event.formData]) {
    if (value === "") event.formData.delete(name);
  }
});
