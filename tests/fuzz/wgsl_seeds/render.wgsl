enable dual_source_blending;
requires pointer_composite_access;
struct Varying { @builtin(position) @invariant p: vec4f, @location(0) @interpolate(flat) i: u32 }
@group(0) @binding(0) var t: texture_2d_array<f32>;
@group(0) @binding(1) var s: sampler;
@group(1) @binding(0) var o: texture_storage_2d<rgba8unorm, write>;

@vertex fn v(@builtin(vertex_index) i: u32) -> Varying { return Varying(vec4(), i); }

@fragment fn f(v: Varying) -> @location(0) vec4f {
    @diagnostic(off, derivative_uniformity) if v.i > 0 { discard; }
    textureStore(o, textureDimensions(t), dpdx(v.p));
    return textureSample(t, s, v.p.xy, v.i, vec2(-8, 7));
}
