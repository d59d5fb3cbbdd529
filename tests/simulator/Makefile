# Links the unchanged engine and kernels against the simulator. Run from the project's root by
# tests/simulator/__init__.py, which sets OUT, INCLUDES, PYTHON, and SANITIZE if any.
HERE := tests/simulator
FLAGS := -g1 -fPIC -fvisibility=hidden -pthread -ffp-contract=off -fno-strict-aliasing -MMD -MP -Wall -Wextra \
         -Wno-unused-parameter -I$(HERE)/include -Icsrc -Ikernels
CHECKS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all)
# The kernels are built without ThreadSanitizer. Their fibers would confuse it, and the simulator's one
# lock leaves it no race to find in them.
SIM_CHECKS := $(if $(filter thread,$(SANITIZE)),,$(CHECKS))

ENGINE := $(filter-out csrc/cuda/absent.c,$(sort $(shell find csrc -name '*.c')))
KERNELS := $(filter-out kernels/sort.cu kernels/ptx/%,$(sort $(shell find kernels -name '*.cu')))
RUNTIME := $(wildcard $(HERE)/*.cpp)

# Objects that depend on neither Python nor the sanitizers are shared by all builds.
SHARED := build/simulator-shared
KERNELS_OUT := $(if $(SIM_CHECKS),$(OUT),$(SHARED))
OBJECTS := $(KERNELS:%=$(KERNELS_OUT)/%.o) $(RUNTIME:%=$(SHARED)/%.o) $(ENGINE:%=$(OUT)/%.o) \
           $(SHARED)/snippets.o
# With nvcc at hand, the engine writes real PTX, which the tests then assemble.
PTX := $(if $(shell command -v nvcc),build/snippets.ptx)

$(OUT)/gridstride/_core.so: $(OBJECTS)
	@mkdir -p $(@D)
	$(CXX) -shared -pthread $(CHECKS) $^ -o $@

$(OUT)/%.c.o: %.c
	@mkdir -p $(@D)
	$(CC) -std=c11 -O1 -D_GNU_SOURCE -DGS_CUDA_ARCHS='"simulated"' $(FLAGS) $(CHECKS) $(INCLUDES) -c $< -o $@

$(KERNELS_OUT)/%.cu.o: %.cu
	@mkdir -p $(@D)
	$(CXX) -std=c++17 -Og -x c++ -Wno-unknown-pragmas $(FLAGS) $(SIM_CHECKS) -c $< -o $@

$(SHARED)/%.cpp.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) -std=c++17 -O2 -U_FORTIFY_SOURCE $(FLAGS) -c $< -o $@

build/snippets.ptx: kernels/ptx/snippets.cu
	@mkdir -p $(@D)
	nvcc -std=c++17 --fmad=false -U_GNU_SOURCE -D_DEFAULT_SOURCE -Icsrc -Ikernels -ptx -arch=compute_75 -MMD -MP -MF $@.d $< -o $@

$(SHARED)/snippets.o: python/_build/gridstride_ptx.py $(PTX)
	@mkdir -p $(@D)
	$(PYTHON) $< $(@:.o=.c) $(PTX)
	$(CC) $(FLAGS) -c $(@:.o=.c) -o $@

-include $(OBJECTS:.o=.d) build/snippets.ptx.d
