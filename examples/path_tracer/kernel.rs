//! Trait objects, recursion, random numbers and another crate's vectors.

use glam::{Vec3, vec3};
use redwave_device::{prelude::*, random::Philox};

trait Material: Sync {
    /// Where a ray goes on from a surface, and how much of each colour comes back along it.
    fn scatter(&self, incoming: Vec3, normal: Vec3, random: &mut Philox) -> (Vec3, Vec3);
}

struct Matte(Vec3);

impl Material for Matte {
    fn scatter(&self, _: Vec3, normal: Vec3, random: &mut Philox) -> (Vec3, Vec3) {
        (normal + any_direction(random), self.0)
    }
}

struct Metal {
    tint: Vec3,
    roughness: f32,
}

impl Material for Metal {
    fn scatter(&self, incoming: Vec3, normal: Vec3, random: &mut Philox) -> (Vec3, Vec3) {
        (
            incoming.reflect(normal) + self.roughness * any_direction(random),
            self.tint,
        )
    }
}

struct Glass {
    index: f32,
}

impl Material for Glass {
    fn scatter(&self, incoming: Vec3, normal: Vec3, random: &mut Philox) -> (Vec3, Vec3) {
        let is_leaving = incoming.dot(normal) > 0.0;
        let (normal, ratio) = if is_leaving {
            (-normal, self.index)
        } else {
            (normal, 1.0 / self.index)
        };
        // Schlick's estimate of how much is reflected.
        let reflected = 0.04 + 0.96 * Float::powi(1.0 + incoming.dot(normal), 5);
        let refracted = incoming.refract(normal, ratio);
        let passes = refracted != Vec3::ZERO && random.uniform::<f32>() > reflected;
        (
            if passes {
                refracted
            } else {
                incoming.reflect(normal)
            },
            Vec3::ONE,
        )
    }
}

fn any_direction(random: &mut Philox) -> Vec3 {
    let [x, y] = random.normal_pair();
    vec3(x, y, random.normal()).normalize_or(Vec3::Y)
}

/// A centre, a radius and a surface.
struct Sphere(Vec3, f32, &'static dyn Material);

static SCENE: [Sphere; 7] = [
    Sphere(
        vec3(0.0, -200.0, 0.0),
        200.0,
        &Matte(vec3(0.62, 0.58, 0.54)),
    ),
    Sphere(vec3(0.0, 1.0, 0.0), 1.0, &Matte(vec3(0.8, 0.08, 0.06))),
    Sphere(vec3(-2.1, 0.99, 0.3), 1.0, &Glass { index: 1.5 }),
    Sphere(
        vec3(2.1, 0.99, -0.2),
        1.0,
        &Metal {
            tint: vec3(0.9, 0.9, 0.92),
            roughness: 0.0,
        },
    ),
    Sphere(
        vec3(1.0, 0.39, 1.6),
        0.4,
        &Metal {
            tint: vec3(0.9, 0.65, 0.2),
            roughness: 0.25,
        },
    ),
    Sphere(vec3(-0.8, 0.29, 1.9), 0.3, &Matte(vec3(0.1, 0.3, 0.7))),
    Sphere(vec3(2.5, 0.27, 1.7), 0.3, &Glass { index: 1.3 }),
];

impl Sphere {
    /// How far along a ray it first meets the sphere.
    fn distance(&self, origin: Vec3, direction: Vec3) -> Option<f32> {
        let (offset, radius) = (self.0 - origin, self.1);
        let along = offset.dot(direction);
        let half_chord = Float::sqrt(along * along - offset.length_squared() + radius * radius);
        [along - half_chord, along + half_chord]
            .into_iter()
            .find(|&distance| distance > 0.01)
    }
}

/// The light that reaches `origin` from `direction`.
fn light(origin: Vec3, direction: Vec3, bounces: u32, random: &mut Philox) -> Vec3 {
    let hits = SCENE
        .iter()
        .filter_map(|it| Some((it.distance(origin, direction)?, it)));
    match hits.min_by(|a, b| a.0.total_cmp(&b.0)) {
        None => Vec3::ONE.lerp(vec3(0.4, 0.6, 1.0), direction.y.abs() + 0.2),
        Some(_) if bounces == 0 => Vec3::ZERO,
        Some((distance, Sphere(centre, _, material))) => {
            let point = origin + distance * direction;
            let (onward, colour) =
                material.scatter(direction, (point - centre).normalize(), random);
            colour * light(point, onward.normalize_or(Vec3::Y), bounces - 1, random)
        }
    }
}

/// The red, green and blue of a pixel.
pub fn pixel([x, y]: [usize; 2], [width, height]: [usize; 2], samples: u32) -> [u8; 3] {
    let mut random = Philox::new(1, (y * width + x) as u64);
    let mut sum = Vec3::ZERO;
    for _ in 0..samples {
        let right = (x as f32 + random.uniform::<f32>()) / width as f32 - 0.5;
        let down = (y as f32 + random.uniform::<f32>() - 0.5 * height as f32) / width as f32;
        sum += light(
            vec3(0.0, 2.0, 9.0),
            vec3(right, -0.15 - down, -1.1).normalize(),
            8,
            &mut random,
        );
    }
    (sum / samples as f32)
        .to_array()
        .map(|level| (255.0 * Float::sqrt(level)) as u8)
}

/// Draws some spheres under a clear sky.
#[kernel(block = (8, 8))]
pub fn trace(samples: u32, image: Output2d<[u8; 3]>) {
    let size = [image.width(), image.height()];
    for ((x, y), colour) in image {
        *colour = pixel([x, y], size, samples);
    }
}
