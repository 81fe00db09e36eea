export default {
  base: "./",
  build: { rolldownOptions: { input: ["picture.html", "client.html"] } },
};
