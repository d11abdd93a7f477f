// Building the page. Text from a trace only ever becomes a text node or an attribute's value, never markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') node.addEventListener(name, value);
    else if (value !== undefined && value !== false) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(child => child || child === 0));
  return node;
}

// An attribute whose value is a function is a listener for the event of that name.
function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

// A row of buttons of which one is pressed. `choose` gets the index, at once for the first.
function choices(labels, choose) {
  const buttons = labels.map((label, index) => html('button', {type: 'button', click: () => press(index)}, label));
  function press(index) {
    buttons.forEach((button, at) => button.setAttribute('aria-pressed', at === index));
    choose(index);
  }
  press(0);
  return html('div', {class: 'choices', role: 'group'}, buttons);
}

const tooltip = {
  node: document.getElementById('tooltip'),

  show(pointer, heading, ...lines) {
    const {node} = this, margin = 14;
    node.replaceChildren(html('strong', {}, heading), ...lines.filter(Boolean).map(line => html('div', {}, line)));
    node.hidden = false;
    const left = Math.min(pointer.clientX + margin, document.documentElement.clientWidth - node.offsetWidth - margin);
    const below = pointer.clientY + margin, above = pointer.clientY - margin - node.offsetHeight;
    node.style.left = `${Math.max(left, 0)}px`;
    node.style.top = `${below + node.offsetHeight < innerHeight ? below : Math.max(above, 0)}px`;
  },

  hide() {
    this.node.hidden = true;
  },
};
