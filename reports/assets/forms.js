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
  const fields = [...event.formData];
  for (const [name] of fields) event.formData.delete(name);
  for (const [name, value] of fields) {
    if (value !== "") event.formData.append(name, value);
  }
});
