import { mount } from "svelte";
import ConsoleSite from "./ConsoleSite.svelte";
import { applyLanguage } from "./lib/language";
import "./app.css";

applyLanguage();
mount(ConsoleSite, { target: document.body });
