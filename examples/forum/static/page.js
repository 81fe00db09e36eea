export const $ = (selector, parent = document) => parent.querySelector(selector);

export const say = (text) => ($("#notice").value = text);
