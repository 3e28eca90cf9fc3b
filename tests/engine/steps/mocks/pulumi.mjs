// Pulumi's runtime, with Outputs that are known at once.
class Output {
    constructor(value) { this.value = resolved(value); }
    apply(callback) { return new Output(callback(this.value)); }
}

export function resolved(value) {
    if (value instanceof Output) return value.value;
    if (Array.isArray(value)) return value.map(resolved);
    if (value === null || typeof value !== "object") return value;
    const present = Object.entries(value).map(([key, held]) => [key, resolved(held)]);
    return Object.fromEntries(present.filter(([, held]) => held != null));
}

export const output = (value) => new Output(value);
export const jsonStringify = (value) => output(value).apply(JSON.stringify);

export class Config {
    getBoolean(key) { return key === "yes"; }
}
