import { mount } from "svelte";
import App from "./App.svelte";
import { applyLanguage } from "./lib/language";
import "./app.css";

applyLanguage();
mount(App, { target: document.body });
