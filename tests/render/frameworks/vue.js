const {createApp, onMounted, ref, watchEffect} = Vue;
const {createRouter, createWebHashHistory, createWebHistory} = VueRouter;

const load = (path, options) => fetch(`/api/${path}`, options).then(response => response.json());
const query = name => load("graphql", {
    method: "POST",
    headers: {"Content-Type": "application/json"},
    body: JSON.stringify({query: "query ($name: ID!) { story(name: $name) { paragraphs } }", variables: {name}}),
}).then(answer => answer.data.story.paragraphs);

const Prose = {
    props: ["title", "paragraphs"],
    template: `<main><article>
        <h1>{{ title }}</h1><p v-for="text in paragraphs" style="min-height: 400px">{{ text }}</p><slot />
    </article></main>`,
};

const Story = {
    props: ["name"],
    setup(props) {
        const story = ref();
        watchEffect(async () => story.value = await load(props.name));
        return {story};
    },
    template: `<div v-if="story">
        <nav><RouterLink v-for="to in story.links" :to="to">{{ to }}</RouterLink></nav>
        <Prose :title="story.title" :paragraphs="story.paragraphs" />
    </div><p v-else>Loading</p>`,
};

function useParts(list) {
    const paragraphs = ref([]), hasMore = ref(false);
    let next = 0;
    async function loadNext() {
        const part = await load(`${list}/${next++}`);
        paragraphs.value.push(...part.paragraphs);
        hasMore.value = !part.isLast;
    }
    onMounted(loadNext);
    return {paragraphs, hasMore, loadNext};
}

// Unlike React's list, this one listens for scrolling, and waits until that has stopped.
const Endless = {
    setup() {
        const parts = useParts("endless");
        let timer;
        addEventListener("scroll", () => {
            clearTimeout(timer);
            timer = setTimeout(() => scrollY + innerHeight > document.body.scrollHeight - 50 && parts.loadNext(), 200);
        });
        return parts;
    },
    template: `<Prose title="Endless" :paragraphs="paragraphs" />`,
};

const More = {
    setup: () => useParts("more"),
    template: `<Prose title="More" :paragraphs="paragraphs">
        <button v-if="hasMore" class="more" @click="loadNext">Show more</button>
    </Prose>`,
};

const Queried = {
    setup() {
        const paragraphs = ref();
        Promise.all(["first", "second"].map(query)).then(both => paragraphs.value = both.flat());
        return {paragraphs};
    },
    template: `<Prose v-if="paragraphs" title="Queried" :paragraphs="paragraphs" /><p v-else>Loading</p>`,
};

const root = document.getElementById("root");
const router = createRouter({
    history: root.dataset.routing === "hash" ? createWebHashHistory() : createWebHistory(),
    routes: [
        {path: "/", redirect: "/p0.html"},
        {path: "/endless", component: Endless},
        {path: "/more", component: More},
        {path: "/graphql", component: Queried},
        {path: "/:name", component: Story, props: true},
    ],
});
createApp({template: "<RouterView />"}).component("Prose", Prose).use(router).mount(root);
