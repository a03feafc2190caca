const {createElement: h, useEffect, useRef, useState} = React;
const {BrowserRouter, HashRouter, Link, Navigate, Route, Routes, useParams} = ReactRouterDOM;

const load = (path, options) => fetch(`/api/${path}`, options).then(response => response.json());
const query = name => load("graphql", {
    method: "POST",
    headers: {"Content-Type": "application/json"},
    body: JSON.stringify({query: "query ($name: ID!) { story(name: $name) { paragraphs } }", variables: {name}}),
}).then(answer => answer.data.story.paragraphs);

const article = (title, paragraphs, ...rest) => h("main", null, h("article", null,
    h("h1", null, title), paragraphs.map(text => h("p", {key: text, style: {minHeight: 400}}, text)), ...rest));

function Story() {
    const {name} = useParams();
    const [story, setStory] = useState();
    useEffect(() => void load(name).then(setStory), [name]);
    if (!story) return "Loading";
    const menu = h("nav", null, story.links.map(to => h(Link, {key: to, to}, to)));
    return h("div", null, menu, article(story.title, story.paragraphs));
}

function useParts(list) {
    const [parts, setParts] = useState([]);
    const loadNext = () => void load(`${list}/${parts.length}`).then(part => setParts([...parts, part]));
    useEffect(loadNext, []);
    return [parts, loadNext];
}

function Endless() {
    const [parts, loadNext] = useParts("endless");
    const end = useRef();
    useEffect(() => {
        if (!parts.length) return;
        const observer = new IntersectionObserver(([entry]) => entry.isIntersecting && loadNext());
        observer.observe(end.current);
        return () => observer.disconnect();
    }, [parts]);
    return article("Endless", parts.flatMap(part => part.paragraphs), h("div", {ref: end}));
}

function More() {
    const [parts, loadNext] = useParts("more");
    const button = parts.length > 0 && !parts.at(-1).isLast && h("button", {className: "more", onClick: loadNext}, "Show more");
    return article("More", parts.flatMap(part => part.paragraphs), button);
}

function Queried() {
    const [paragraphs, setParagraphs] = useState();
    useEffect(() => void Promise.all(["first", "second"].map(query)).then(both => setParagraphs(both.flat())), []);
    return paragraphs ? article("Queried", paragraphs) : "Loading";
}

const root = document.getElementById("root");
ReactDOM.createRoot(root).render(h(root.dataset.routing === "hash" ? HashRouter : BrowserRouter, null, h(Routes, null,
    h(Route, {path: "/", element: h(Navigate, {to: "/p0.html", replace: true})}),
    h(Route, {path: "/endless", element: h(Endless)}),
    h(Route, {path: "/more", element: h(More)}),
    h(Route, {path: "/graphql", element: h(Queried)}),
    h(Route, {path: "/:name", element: h(Story)}),
)));
