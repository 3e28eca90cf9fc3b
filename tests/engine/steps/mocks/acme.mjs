import { resolved } from "@pulumi/pulumi";

class Thing {
    constructor(name, args) { console.log(JSON.stringify([name, resolved(args)])); }
}

export const store = { Thing, Pinned: Thing };
